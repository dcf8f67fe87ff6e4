import sys

from course_cli.main import main

sys.exit(main())
