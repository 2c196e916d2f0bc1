import sys

from lab.repairs.command import main

main(sys.argv[1:])
