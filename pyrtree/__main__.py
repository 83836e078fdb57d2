from pyrtree.cli import main

raise SystemExit(main())
