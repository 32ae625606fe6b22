"""An inspector whose converter crashes on one signature and hangs on another."""

import os
import threading

from zoo_runtime.analysis.inspector import Inspector


class FailingInspector(Inspector):
    def compile(self, name, served):
        if name == "crashes":
            os._exit(1)
        if name == "hangs":
            self._step_seconds = 1
            with self._deadline():
                threading.Event().wait()
        return super().compile(name, served)
