"""Record the whole corpus: the servers, and then the builds."""

from lab import builds
from lab.servers import command

if __name__ == "__main__":
    command.main([])
    builds.main()
