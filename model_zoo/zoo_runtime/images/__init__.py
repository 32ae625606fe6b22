"""Image files to pixels."""

import cv2

# Callers run many images at once in their own threads, with which OpenCV's pool would only compete.
cv2.setNumThreads(1)
# A damaged file is reported to whoever sent it, and is no matter for the server's log.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
