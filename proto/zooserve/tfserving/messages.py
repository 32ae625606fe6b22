"""The message classes of TensorFlow Serving that zooserve builds."""

from zooserve.descriptors import message_class

Example = message_class("tensorflow.Example")
SavedModel = message_class("tensorflow.SavedModel")
SignatureDef = message_class("tensorflow.SignatureDef")
TensorProto = message_class("tensorflow.TensorProto")

ClassificationRequest = message_class("tensorflow.serving.ClassificationRequest")
ClassificationResponse = message_class("tensorflow.serving.ClassificationResponse")
GetModelMetadataRequest = message_class("tensorflow.serving.GetModelMetadataRequest")
GetModelMetadataResponse = message_class("tensorflow.serving.GetModelMetadataResponse")
GetModelStatusResponse = message_class("tensorflow.serving.GetModelStatusResponse")
ModelServerConfig = message_class("tensorflow.serving.ModelServerConfig")
ModelSpec = message_class("tensorflow.serving.ModelSpec")
MultiInferenceResponse = message_class("tensorflow.serving.MultiInferenceResponse")
PredictRequest = message_class("tensorflow.serving.PredictRequest")
PredictResponse = message_class("tensorflow.serving.PredictResponse")
PredictionLog = message_class("tensorflow.serving.PredictionLog")
RegressionRequest = message_class("tensorflow.serving.RegressionRequest")
RegressionResponse = message_class("tensorflow.serving.RegressionResponse")
ReloadConfigResponse = message_class("tensorflow.serving.ReloadConfigResponse")
SignatureDefMap = message_class("tensorflow.serving.SignatureDefMap")

BatchingParameters = message_class("zooserve.tfserving.BatchingParameters")
MonitoringConfig = message_class("zooserve.tfserving.MonitoringConfig")
SslConfig = message_class("zooserve.tfserving.SslConfig")
