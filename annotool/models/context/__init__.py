"""Semantic Context Learning (Lu, Zhang, Zhang and Xue, CIKM 2012).

Start at estimator.SemanticContext._minimise_objective.

Eq. 1, 2     the reconstruction coefficients A   exemplars.AnchorGraph.of
Eq. 3        the photos' scores A H              exemplars.AnchorGraph.blend
Eq. 4, 9     the objective                       objective.ContextObjective.value
Eq. 5, 6     the visual context                  exemplars.AnchorGraph.laplacian
Eq. 7        co-occurrence                       concepts.cooccurrence
Eq. 8        the semantic context                concepts.concept_cost
Eq. 10, 11   the H step and the W step           objective.alternate
Eq. 12       the F score                         ../metrics.py: f_scores

`known_tags.py` is not in the paper: it puts the concept graph to use on partly tagged photos.
"""
