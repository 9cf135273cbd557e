from postil.cli import main

main()
