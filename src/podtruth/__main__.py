from podtruth.cli.main import main

raise SystemExit(main())
