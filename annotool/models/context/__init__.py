"""Semantic Context Learning (Lu, Zhang, Zhang and Xue, CIKM 2012).

the steps in order                          estimator.py
Eq. 1 to 3, 5 and 6, the anchor graph       exemplars.py
Eq. 7 and 8, the concept graph              concepts.py
Eq. 4 and 9 to 11, the objective            objective.py
Eq. 12, the F score                         ../metrics.py

`known_tags.py` is not in the paper: it puts the concept graph to use on partly tagged photos.
"""
