"""The command line. Modules here import the heavy ones only once a command runs."""
