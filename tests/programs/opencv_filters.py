"""Filters an image through OpenCV, which reaches OpenCL by dlopen and dlsym."""

import time

import cv2
import numpy as np

assert cv2.ocl.useOpenCL()
image = cv2.UMat((np.arange(64 * 64 * 3) % 251).astype(np.uint8).reshape(64, 64, 3))
grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
blurred = cv2.blur(grey, (3, 3))
_, mask = cv2.threshold(blurred, 100, 255, cv2.THRESH_BINARY)
print(mask.get().sum())
cv2.ocl.finish()
time.sleep(0.3)  # Its event callbacks release objects, and would race with exit.
