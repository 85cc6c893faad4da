"""`python -m test_kit.mini_swarm`: the same as `evidentiality run`."""

from test_kit.cli.run import run

if __name__ == "__main__":
    run(prog_name="python -m test_kit.mini_swarm")
