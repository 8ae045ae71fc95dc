from podtruth.commands.main import main

raise SystemExit(main())
