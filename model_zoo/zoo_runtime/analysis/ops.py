"""The ops that are known to be pure, grouped by how they treat their operands."""


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The output is the first input.
COPYING = names("Identity PlaceholderWithDefault PreventGradient Snapshot StopGradient")

# Each element of the output comes from the same element of the first input.
UNARY = COPYING | names("""
    Abs Acos Acosh Angle AsString Asin Asinh Atan Atanh Bucketize Cast Ceil CheckNumerics
    CheckNumericsV2 ComplexAbs Conj Cos Cosh DecodeBase64 Digamma Elu EncodeBase64 EnsureShape Erf
    Erfc Exp Expm1 FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars Floor Imag Invert IsFinite IsInf
    IsNan LeakyRelu Lgamma Log Log1p LogicalNot Neg OnesLike Real Reciprocal RegexFullMatch
    RegexReplace Relu Relu6 Rint Round Rsqrt Selu Sigmoid Sign Sin Sinh Softplus Softsign Sqrt
    Square StaticRegexFullMatch StaticRegexReplace StringLength StringLower StringStrip
    StringToHashBucket StringToHashBucketFast StringToHashBucketStrong StringToNumber StringUpper
    Tan Tanh ZerosLike
""")

COMPARING = names("Equal Greater GreaterEqual Less LessEqual NotEqual")

BROADCASTING = COMPARING | names("""
    Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor ClipByValue Complex Div DivNoNan FloorDiv
    FloorMod LeftShift LogicalAnd LogicalOr Maximum Minimum Mod Mul MulNoNan Pow RealDiv RightShift
    SelectV2 SquaredDifference StringJoin Sub TruncateDiv TruncateMod Xdivy Xlog1py Xlogy
""")

# Each entry along axis 0 of the first input is worked on alone.
PER_IMAGE = names("""
    AvgPool AvgPool3D Conv2D Conv3D DepthToSpace DepthwiseConv2dNative LRN MaxPool MaxPool3D
    ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor SpaceToDepth
""")

REDUCING = names("All Any ArgMax ArgMin EuclideanNorm Max Mean Min Prod Sum")
MULTIPLYING = names("BatchMatMul BatchMatMulV2 BatchMatMulV3 Einsum MatMul")
NORMALISING = names("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3")
GATHERING = names("Gather GatherV2 ResourceGather")
LOOKING_UP = names("LookupTableFind LookupTableFindV2")
PARSING = names("ParseExample ParseExampleV2")
MEASURING = names("Rank Shape ShapeN Size")
ASSERTING = names("Assert CheckNumerics CheckNumericsV2 EnsureShape")

# Elements are moved, and none is changed.
MOVING = COPYING | names("""
    BroadcastTo ConcatV2 ExpandDims Fill IdentityN MirrorPad Pack Pad PadV2 Reshape ReverseV2 Slice
    Split SplitV Squeeze StridedSlice Tile Transpose Unpack
""")

VARIABLES = names("VarHandleOp Variable VariableV2")
# Each names a piece of state that outlives a call.
STATE = VARIABLES | names("""
    HashTable HashTableV2 MutableDenseHashTableV2 MutableHashTableOfTensorsV2 MutableHashTableV2
""")

_READING_STATE = LOOKING_UP | names("""
    LookupTableExportV2 LookupTableSize LookupTableSizeV2 ReadVariableOp ResourceGatherNd
    VarIsInitializedOp VariableShape
""")

CALLING = names("PartitionedCall StatefulPartitionedCall")

# As pure as the functions and nodes that they run.
BRANCHING = names("""
    Case Enter Exit If LoopCond Merge NextIteration RefEnter RefSwitch StatelessCase StatelessIf
    StatelessWhile Switch While
""")

_OTHERS = names("""
    AddN AdjustContrastv2 AdjustHue AdjustSaturation BatchToSpaceND BiasAdd Bincount Bitcast
    BroadcastArgs Cholesky CombinedNonMaxSuppression Concat Const Conv2DBackpropInput
    Conv3DBackpropInputV2 CropAndResize Cumprod Cumsum DecodeAndCropJpeg DecodeBmp DecodeCSV
    DecodeGif DecodeImage DecodeJpeg DecodePng DecodeRaw DenseBincount DynamicPartition
    DynamicStitch EmptyTensorList EncodeJpeg EncodePng ExtractImagePatches FFT FFT2D GatherNd
    HSVToRGB IFFT IFFT2D IRFFT InvertPermutation LinSpace ListDiff LogSoftmax LowerBound
    MatrixBandPart MatrixDiagPartV3 MatrixDiagV3 MatrixInverse MatrixSetDiagV3 MatrixSolve NoOp
    NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5 OneHot
    ParseSequenceExampleV2 ParseSingleExample ParseTensor Placeholder RFFT RGBToHSV RaggedGather
    RaggedRange RaggedTensorToSparse RaggedTensorToTensor Range ReduceJoin ReverseSequence Roll
    ScatterNd SegmentMax SegmentMean SegmentSum Select Softmax SpaceToBatchND SparseCross
    SparseFillEmptyRows SparseReduceSum SparseReorder SparseReshape SparseSegmentMean
    SparseSegmentSqrtN SparseSegmentSum SparseTensorDenseMatMul SparseToDense StringFormat
    StringNGrams StringSplit StringSplitV2 Substr TensorListConcatV2 TensorListFromTensor
    TensorListGetItem TensorListLength TensorListPushBack TensorListReserve TensorListSetItem
    TensorListStack TensorScatterAdd TensorScatterUpdate TopKV2 UnicodeDecode UnicodeEncode Unique
    UniqueWithCounts UnsortedSegmentMax UnsortedSegmentSum UpperBound Where
""")

# These change nothing, and their outputs follow from their inputs and the state that they read.
PURE = frozenset().union(
    *(UNARY, BROADCASTING, PER_IMAGE, REDUCING, MULTIPLYING, NORMALISING, GATHERING, PARSING),
    *(MEASURING, ASSERTING, MOVING, STATE, _READING_STATE, CALLING, BRANCHING, _OTHERS),
)

# Run while a model loads, these leave every replica with the same state.
INITIALISING = names("""
    Assign AssignVariableOp InitializeTable InitializeTableFromTextFile
    InitializeTableFromTextFileV2 InitializeTableV2 LookupTableImportV2 LookupTableInsertV2
""")
