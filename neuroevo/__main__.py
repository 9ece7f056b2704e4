from neuroevo.cli import main

main()
