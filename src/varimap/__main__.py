from varimap.cli.app import main

main()
