"""The rules that are about CronJobs alone."""
