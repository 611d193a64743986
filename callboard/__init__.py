"""The site: settings, the command line and the processes that it runs."""
