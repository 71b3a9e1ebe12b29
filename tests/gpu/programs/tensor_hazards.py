"""Usage: tensor_hazards.py reused|unset bug|fixed."""

import sys

import torch

scene, has_bug = sys.argv[1], sys.argv[2] == "bug"
make = torch.empty if scene == "unset" and has_bug else torch.ones
values = make(1024, device="cuda")
side = torch.cuda.Stream()
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    doubled = values * 2
if not (scene == "reused" and has_bug):
    values.record_stream(side)
del values
torch.full((1024,), 3.0, device="cuda")
torch.cuda.synchronize()
