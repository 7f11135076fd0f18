"""The number of a tag that is in no cluster of the concept graph."""

NO_CLUSTER = -1
