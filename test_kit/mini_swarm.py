"""`python -m test_kit.mini_swarm`: the same as `evidentiality run`."""

from test_kit.cli.run import run
from test_kit.terminal import prepare_streams

if __name__ == "__main__":
    prepare_streams()
    run(prog_name="python -m test_kit.mini_swarm")
