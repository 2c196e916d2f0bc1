import sys

from lab.servers.command import main

main(sys.argv[1:])
