from isatool.cli.app import main

main()
