from im_service.cli.main import main

main()
