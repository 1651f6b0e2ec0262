"""One module for each command. `isatool.cli.app` lists them."""
