from costlab.cli.main import main

main()
