"""One scenario on one time axis. `view` says what to show; `page` and `picture` draw it."""
