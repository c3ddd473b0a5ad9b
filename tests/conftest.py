from hypothesis import settings

pytest_plugins = ["tests.servers"]

# No deadline, since the first example may compile a kernel.
settings.register_profile("onefold", derandomize=True, deadline=None, database=None)
settings.load_profile("onefold")
