"""The part that runs under Locust. Importing it patches the whole process for gevent.

Locust would patch threads too. They stay real, so that gRPC collects its replies in a thread of its
own: its gevent mode hands each reply across a thread pool, which costs half as much CPU again.
"""

import os

from gevent import monkey

os.environ["LOCUST_SKIP_MONKEY_PATCH"] = "1"
monkey.patch_all(thread=False, queue=False)
