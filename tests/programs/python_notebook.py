"""Usage: python_notebook.py CELL... Runs the cells in a Jupyter kernel."""

import sys

from jupyter_client.manager import KernelManager

manager = KernelManager(transport="ipc", ip="kernel")
manager.start_kernel()
client = manager.client()
client.start_channels()
client.wait_for_ready(timeout=100)
for cell in sys.argv[1:]:
    reply = client.execute_interactive(cell, timeout=100)
    assert reply["content"]["status"] == "ok", reply
client.stop_channels()
manager.shutdown_kernel(now=True)
