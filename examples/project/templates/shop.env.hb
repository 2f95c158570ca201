QUEUE_URL={{ queue }}
