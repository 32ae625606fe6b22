"""tritonclient's two halves behind one face."""

import tritonclient.grpc
from tritonclient.utils import np_to_triton_dtype


def datatype(tensor):
    return np_to_triton_dtype(tensor.dtype)


class Triton:
    """`module` is `tritonclient.grpc` or `tritonclient.http`."""

    def __init__(self, module, server):
        is_grpc = module is tritonclient.grpc
        self.module = module
        self.client = module.InferenceServerClient(
            server.address if is_grpc else server.url.removeprefix("http://")
        )
        self._as_json = {"as_json": True} if is_grpc else {}

    def inputs(self, tensors):
        return [
            self.module.InferInput(name, list(it.shape), datatype(it)).set_data_from_numpy(it)
            for name, it in tensors.items()
        ]

    def infer(self, model, tensors, **options):
        return self.client.infer(model, self.inputs(tensors), **options)

    def reply(self, result):
        return result.get_response(**self._as_json)

    def look_up(self, method, *arguments):
        return getattr(self.client, method)(*arguments, **self._as_json)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()
