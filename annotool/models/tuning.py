"""Every constant that was chosen by measuring accuracy or calibration, with its reason.

Those of review pages and of the count of photos left are in `calibration.review_tuning`.
Sizes that only bound time or memory are in `limits`, or beside the code that they bound.
"""

# Scaling the views
MIXED_UNITS = 32
"""A view this narrow is taken for measurements, each in a unit of its own, and gets z-scores."""
WIDEST_SPREAD = 3.0
"""Wider views keep their columns' spreads, up to this times the median: z-scores cost 3 mAP."""
DUPLICATE_DISTANCE = 0.15
"""Near-duplicates are this much closer than a photo's best matches among strangers."""

# Labels
LISTED = 0.3
"""The weight of what an imported keyword list says, and of what it leaves out."""
BACKGROUND_PHOTOS = 128
BACKGROUND = 0.025
"""Most photos lack most tags, so some arbitrary ones are noes of this weight for every tag."""
USUAL_SHARE = 0.15
"""The share of photos that a tag is expected to have before it has labels."""

# View weights
MOST_DIRECTIONS = 200
"""A view's prior α grows with the directions in which it varies, up to this many."""
ALPHA_SPREAD = 0.8
"""The prior's standard deviation of log α. A wider one follows chance among useful views."""
ENOUGH_YESES = 15
"""Fewer yeses say more of those photos' quirks than of the views, so the likelihood counts less."""

# The fitting model
GRAPH_VIEW_WIDTH = 64
"""How many leading axes are smoothed over the graph."""
LINEAR_SHARE = 0.6
"""How much of the graph view is its own linear prediction. Without any it loses 1 mAP."""
SHARP_SHARE = 0.35
"""The sharp kernel's share beside the broad one. The likelihood would give it too much."""
GRAPH_SHARE = 0.54
KERNEL_SPREAD = 0.4
"""The graph view's expected share of the whole kernel, and the deviation of the parts' logs."""
INTERCEPT = 0.3
"""The prior variance of a tag's intercept. If it were free, one yes would make every photo one."""
NOISE = 0.35
NOISE_SPREAD = 1.0
"""The ridge penalty to expect, and the deviation of its log."""
LEAST_NOISE = 0.12
"""Added to the likeliest penalty, which overfits."""
NOISE_FALL = 0.6
"""The likelihood sees 360 labels a tag. With n, the penalty falls by (360 / n) to this power."""
NAMED_NOISE = 1.0
"""What good names leave is mostly noise, so the penalty rises with the share they explain."""
NAMED_SHARE = (0.8, 2.0)
"""That share before any label, and the squared error that this guess is worth. With none, updates
after a fit on names alone overfit the first pages, and show a tenth more wrong photos."""
TRUSTED_NOISE = 0.03
"""The penalty under `trust_labels`."""

# The graphs
FEW_LABELS = 40
"""OGL's graph counts in step with 40 / (40 + n), for n labels a tag."""
DIFFUSION = (3.0, 5.0)
"""How far its graph view is smoothed: the first number, plus the second times that ratio."""
OGL_STRENGTH = (0.03, 0.1)
"""λ, likewise. It is small, since the graph view has given nearly all that the graph can."""
EXEMPLAR_SHARE = 0.8
"""How far a photo moves towards its exemplars in the context model's graph view."""
EXEMPLARS_WORTH = 10
"""The odds of the exemplars' scores against the fitting model's are 10 / (10 + n)."""
PSEUDO_COUNT = 6.0
"""Added to n_s + n_t in Eq. 7, so that two tags seen once, together, are not yet synonyms."""
CONCEPT_STEP = 0.05
"""How far an edge of W moves for each unit of distance between its tags' standardised scores."""

# Known tags
KNOWN_TAG_PENALTY = 30.0
"""The squared error that a tag must have made before its slopes half outweigh the concept graph."""
SLOPE_PER_EDGE = 0.1
"""The slope to expect for each unit of weight in the concept graph."""

# Tag names
EVEN_MATCH = 2.0
STEEPNESS = 1.2
"""A match rises like a probability, and is a half at `EVEN_MATCH` deviations above the mean."""
MATCH_TILT = 0.03
"""A little of the match stays linear, or the poor ones would lose their order."""
VIEW_PREDICTION_WEIGHT = 2.0
VIEW_PREDICTION_PENALTY = 8.0
"""The views' ridge predictions of a match count twice as much as the match, which gains 1 mAP."""
REGION_VIEW_PREDICTION_WEIGHT = 1.0
"""They count less beside a match by regions, which sees small things that they do not."""
NAME_SLOPE = 0.18
NAME_SLOPE_SPREAD = 0.06
MEANINGFUL = 0.8
"""Before any label, this share of names is expected to describe their photos, with this slope."""
EXAMPLE_RANKS = (0.15, 3.0)
"""A good name misses this share of the curator's examples, and finds others in step with score³.
With a smaller share, one hard example would end a good name."""
LEAST_NAME_SLOPE = 0.15
"""Reviewed photos nearly all fit their name, which hides its worth for a tag that is still new."""
NOISE_WITHOUT_YES = 0.6
"""Without a yes the errors look small, and one slip of the curator's would end the name."""

# Regions
ATTENTION = 2.5
WHOLE_WEIGHT = 0.5
"""How sharply a match attends to a photo's best regions, and how much the whole adds to them."""
SHARED_BY_NAMES = 0.7
"""How much of the names' mean is taken off each: their language, for one. It gains 1 to 4 mAP."""
FEEDBACK = 0.5
ENOUGH_FOR_FEEDBACK = 500
"""How far a text moves to its best regions, which gains 1.5 mAP; less among fewer photos."""
BOX_SHRINKAGE = 3.0
"""Added to the regions' covariance, in mean variances, before a box is whitened with it."""
BOX_MATCHES_NAME = 1.5
"""A name counts half if what is in its boxes matches it by this many deviations."""
NAME_ODDS = (16.0, 0.09, 0.65)
"""a, b and c of `RegionIndex.odds`, for SigLIP 2. Without b, vague words would fit many photos."""
LEAST_NAME_SPREAD = 0.03
"""No word's matches vary less than this, unless the photos are few or all alike."""
CHANCE_UNIT = 0.12
"""The rise in a name's chance that adds 1 to its zero-shot score. First pages are true with it."""
REGION_PRIOR = (-4.5, 2.0)
"""The log-odds of a tag for an average photo, and their rise for each deviation of its match."""
MENTION = (6.0, 1.5)
"""The log-odds that a mention in a caption adds to those, and their deviation."""
REGION_SPREADS = (2.0, 0.5, 0.55, 2.5)
"""The deviations of those two, of the weight of being a scene, and of what the regions add."""
REGION_BACKGROUND = 3.0
"""Background photos weigh this much more here, as the logistic loss hardly notices easy noes."""
REGION_SHARE = 0.4
ODDS_TILT = 0.03
"""The region classifier's share of the base scores, and how much of its log-odds stays linear."""
TAUGHT_PENALTY = 0.3
"""The ridge penalty with which a tag's scores are summed up for another collection."""

# Themes
THEME_MATCH = 3.0
"""A photo has a term that it matches by this many deviations more than the everyday subjects."""
THEME_CONTEST = 2.0
"""How sharply terms compete for a photo's vote. Without that, vague words crowd out the things."""
THEME_OVERLAP = 0.7
"""From this F1 with a tag or an earlier theme, a theme is not new."""

# Confidences
PLATT = (8.5, -1.5, -1.45, 0.0)
PLATT_SPREADS = (3.0, 0.7, 0.5, 0.2)
"""The prior for all tags: the slope and the log-odds at 0.25, each with its rise by prevalence."""
TAG_SPREADS = (2.5, 0.75)
"""How far one tag's slope and log-odds stray from that."""
PLENTY_TO_CALIBRATE = 4_000
"""Towards this many labels a tag it is hardly shrunk, which ranks a photo's tags better."""
OMISSION = 0.6
"""Keyword lists are incomplete, so a tag that one leaves out counts as less than a no."""
LOWEST_THRESHOLD = 0.25
"""A calibrated tag suggests nothing less likely than this."""
WEAKEST_LOOK_ALIKE = 0.08
"""However few suggestions a new tag has, a score below this is not one."""
WEAKEST_NAME = 0.02
"""A name with a lower slope suggests nothing by itself."""
