import sys

from lab.builds import main

main(sys.argv[1:])
