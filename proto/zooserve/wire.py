"""The names that a gateway and its callers must spell alike."""

_INFERENCE = "/zooserve.v1.Inference"
_STEERING = "/zooserve.v1.Steering"

PREDICT = f"{_INFERENCE}/Predict"
PREDICT_STREAM = f"{_INFERENCE}/PredictStream"
LIST_MODELS = f"{_INFERENCE}/ListModels"
PROMOTE = f"{_STEERING}/Promote"
ROLL_BACK = f"{_STEERING}/RollBack"

# HTTP headers, or gRPC trailers, in the protocols whose messages have no field for them.
CACHE_HEADER = "zooserve-cache"
SITE_HEADER = "zooserve-answered-by"
