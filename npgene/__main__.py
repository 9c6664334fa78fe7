from npgene.cli import main

raise SystemExit(main())
