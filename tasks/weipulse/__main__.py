from weipulse.cli import main

main()
