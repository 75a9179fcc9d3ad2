"""Work with the operating system: files, settings, credentials, HTTP, threads and child processes."""
