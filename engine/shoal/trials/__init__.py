"""Running in a fork, to look at the outcome before it counts: previews, speculation and its workers."""
