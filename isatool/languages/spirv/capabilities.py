"""What each SPIR-V capability and extension asks of a Vulkan device.

From the specification's "SPIR-V Environment" appendix, for what a compute shader can use.
"""

from typing import NamedTuple


class FeatureGroup(NamedTuple):
    """One feature struct, and where a device gets it from."""

    struct: str
    """The struct's name, without the prefix `VkPhysicalDevice`."""
    extensions: tuple[str, ...] = ()
    core: tuple[int, int] | None = None
    """The Vulkan version from which it needs no extension."""
    layout: tuple[int, str] | None = None
    """Its structure type and its flags in order, if it is newer than python-vulkan."""


class Need(NamedTuple):
    """Any one of the features meets it. They differ in the memory or the width that they are for."""

    group: FeatureGroup
    features: tuple[str, ...]


class Capability(NamedTuple):
    name: str
    need: Need | None = None
    subgroup_operation: int = 0
    """A bit of VkSubgroupFeatureFlags."""


def _need(group: FeatureGroup, *features: str) -> Need:
    return Need(group, features)


def _flag(name: str, group: FeatureGroup, *features: str) -> Capability:
    """Most features are named `shader` and then the capability."""
    return Capability(name, Need(group, features or (f"shader{name}",)))


def _atomic(name: str, group: FeatureGroup, operation: str, memories: str = "Buffer Shared") -> Capability:
    return _flag(name, group, *(f"shader{memory}{operation}" for memory in memories.split()))


def _extension(struct: str, *extensions: str) -> FeatureGroup:
    return FeatureGroup(struct, extensions)


def _newer(struct: str, extension: str, structure_type: int, flags: str) -> FeatureGroup:
    return FeatureGroup(struct, (extension,), layout=(structure_type, flags))


BASIC = FeatureGroup("Features", core=(1, 0))
_V11 = FeatureGroup("Vulkan11Features", core=(1, 2))
_V12 = FeatureGroup("Vulkan12Features", core=(1, 2))
_DOT = FeatureGroup("ShaderIntegerDotProductFeatures", ("VK_KHR_shader_integer_dot_product",), (1, 3))
_SIZE_CONTROL = FeatureGroup("SubgroupSizeControlFeatures", ("VK_EXT_subgroup_size_control",), (1, 3))
_MAINTENANCE4 = FeatureGroup("Maintenance4Features", ("VK_KHR_maintenance4",), (1, 3))
_ZEROED = FeatureGroup(
    "ZeroInitializeWorkgroupMemoryFeatures", ("VK_KHR_zero_initialize_workgroup_memory",), (1, 3)
)
_ATOMIC_FLOAT = _extension("ShaderAtomicFloatFeaturesEXT", "VK_EXT_shader_atomic_float")
_ATOMIC_FLOAT2 = _extension(
    "ShaderAtomicFloat2FeaturesEXT", "VK_EXT_shader_atomic_float2", "VK_EXT_shader_atomic_float"
)
_ATOMIC_IMAGE = _extension("ShaderImageAtomicInt64FeaturesEXT", "VK_EXT_shader_image_atomic_int64")
_CLOCK = _extension("ShaderClockFeaturesKHR", "VK_KHR_shader_clock")
_EXPLICIT_LAYOUT = _extension(
    "WorkgroupMemoryExplicitLayoutFeaturesKHR", "VK_KHR_workgroup_memory_explicit_layout"
)
_MATRIX = _extension("CooperativeMatrixFeaturesKHR", "VK_KHR_cooperative_matrix")
_MATRIX_NV = _extension("CooperativeMatrixFeaturesNV", "VK_NV_cooperative_matrix")
_SM_BUILTINS = _extension("ShaderSMBuiltinsFeaturesNV", "VK_NV_shader_sm_builtins")
_EXECUTABLES = _extension("PipelineExecutablePropertiesFeaturesKHR", "VK_KHR_pipeline_executable_properties")
_INTEGER2 = _extension("ShaderIntegerFunctions2FeaturesINTEL", "VK_INTEL_shader_integer_functions2")
_UNIFORM_FLOW = _extension(
    "ShaderSubgroupUniformControlFlowFeaturesKHR", "VK_KHR_shader_subgroup_uniform_control_flow"
)
_RAY_QUERY = _extension(
    "RayQueryFeaturesKHR",
    "VK_KHR_ray_query",
    "VK_KHR_acceleration_structure",
    "VK_KHR_deferred_host_operations",
)
_ROTATE = _newer(
    "ShaderSubgroupRotateFeatures",
    "VK_KHR_shader_subgroup_rotate",
    1000416000,
    "shaderSubgroupRotate shaderSubgroupRotateClustered",
)
_EXPECT = _newer(
    "ShaderExpectAssumeFeatures", "VK_KHR_shader_expect_assume", 1000544000, "shaderExpectAssume"
)
_CONTROLS2 = _newer(
    "ShaderFloatControls2Features", "VK_KHR_shader_float_controls2", 1000528000, "shaderFloatControls2"
)
_RECONVERGENCE = _newer(
    "ShaderMaximalReconvergenceFeaturesKHR",
    "VK_KHR_shader_maximal_reconvergence",
    1000434000,
    "shaderMaximalReconvergence",
)
_REPLICATED = _newer(
    "ShaderReplicatedCompositesFeaturesEXT",
    "VK_EXT_shader_replicated_composites",
    1000564000,
    "shaderReplicatedComposites",
)
_BFLOAT16 = _newer(
    "ShaderBfloat16FeaturesKHR",
    "VK_KHR_shader_bfloat16",
    1000141000,
    "shaderBFloat16Type shaderBFloat16DotProduct shaderBFloat16CooperativeMatrix",
)
_FLOAT8 = _newer(
    "ShaderFloat8FeaturesEXT",
    "VK_EXT_shader_float8",
    1000567000,
    "shaderFloat8 shaderFloat8CooperativeMatrix",
)
_MATRIX2 = _newer(
    "CooperativeMatrix2FeaturesNV",
    "VK_NV_cooperative_matrix2",
    1000593000,
    "cooperativeMatrixWorkgroupScope cooperativeMatrixFlexibleDimensions cooperativeMatrixReductions "
    "cooperativeMatrixConversions cooperativeMatrixPerElementOperations cooperativeMatrixTensorAddressing "
    "cooperativeMatrixBlockLoads",
)
_VECTOR = _newer(
    "CooperativeVectorFeaturesNV",
    "VK_NV_cooperative_vector",
    1000491000,
    "cooperativeVector cooperativeVectorTraining",
)

ROBUST_ACCESS = _need(BASIC, "robustBufferAccess")
SUBGROUP_SIZE_CONTROL = _need(_SIZE_CONTROL, "subgroupSizeControl")
FEATURES = {
    "full-subgroups": _need(_SIZE_CONTROL, "computeFullSubgroups"),
    "varying-subgroups": SUBGROUP_SIZE_CONTROL,
    "robust2": _need(_extension("Robustness2FeaturesEXT", "VK_EXT_robustness2"), "robustBufferAccess2"),
}
"""What each of a case's `features` needs."""

UNDECLARED = (
    _need(
        BASIC,
        "shaderUniformBufferArrayDynamicIndexing",
        "shaderStorageBufferArrayDynamicIndexing",
        "shaderSampledImageArrayDynamicIndexing",
        "shaderStorageImageArrayDynamicIndexing",
    ),
    _need(_V12, "scalarBlockLayout", "uniformBufferStandardLayout", "shaderSubgroupExtendedTypes"),
    _need(_MAINTENANCE4, "maintenance4"),
    _need(_EXECUTABLES, "pipelineExecutableInfo"),
    _need(_ZEROED, "shaderZeroInitializeWorkgroupMemory"),
)
"""Features that a shader uses without declaring a capability. They only permit, so they are always on."""

CAPABILITIES: dict[int, Capability] = {
    0: Capability("Matrix"),
    1: Capability("Shader"),
    6: Capability("Kernel"),
    9: _flag("Float16", _V12),
    10: _flag("Float64", BASIC),
    11: _flag("Int64", BASIC),
    12: _atomic("Int64Atomics", _V12, "Int64Atomics"),
    22: _flag("Int16", BASIC),
    25: _flag("ImageGatherExtended", BASIC),
    27: _flag("StorageImageMultisample", BASIC),
    28: _flag("UniformBufferArrayDynamicIndexing", BASIC),
    29: _flag("SampledImageArrayDynamicIndexing", BASIC),
    30: _flag("StorageBufferArrayDynamicIndexing", BASIC),
    31: _flag("StorageImageArrayDynamicIndexing", BASIC),
    34: _flag("ImageCubeArray", BASIC, "imageCubeArray"),
    39: _flag("Int8", _V12),
    41: _flag("SparseResidency", BASIC, "shaderResourceResidency"),
    42: _flag("MinLod", BASIC, "shaderResourceMinLod"),
    43: Capability("Sampled1D"),
    44: Capability("Image1D"),
    45: _flag("SampledCubeArray", BASIC, "imageCubeArray"),
    46: Capability("SampledBuffer"),
    47: Capability("ImageBuffer"),
    48: _flag("ImageMSArray", BASIC, "shaderStorageImageMultisample"),
    49: Capability("StorageImageExtendedFormats"),
    50: Capability("ImageQuery"),
    55: Capability("StorageImageReadWithoutFormat"),
    56: Capability("StorageImageWriteWithoutFormat"),
    61: Capability("GroupNonUniform", subgroup_operation=0x01),
    62: Capability("GroupNonUniformVote", subgroup_operation=0x02),
    63: Capability("GroupNonUniformArithmetic", subgroup_operation=0x04),
    64: Capability("GroupNonUniformBallot", subgroup_operation=0x08),
    65: Capability("GroupNonUniformShuffle", subgroup_operation=0x10),
    66: Capability("GroupNonUniformShuffleRelative", subgroup_operation=0x20),
    67: Capability("GroupNonUniformClustered", subgroup_operation=0x40),
    68: Capability("GroupNonUniformQuad", subgroup_operation=0x80),
    4212: _flag("Float8EXT", _FLOAT8, "shaderFloat8"),
    4213: _flag("Float8CooperativeMatrixEXT", _FLOAT8, "shaderFloat8CooperativeMatrix"),
    4423: Capability("SubgroupBallotKHR"),
    4428: _flag(
        "WorkgroupMemoryExplicitLayoutKHR",
        _EXPLICIT_LAYOUT,
        "workgroupMemoryExplicitLayout",
        "workgroupMemoryExplicitLayoutScalarBlockLayout",
    ),
    4429: _flag(
        "WorkgroupMemoryExplicitLayout8BitAccessKHR",
        _EXPLICIT_LAYOUT,
        "workgroupMemoryExplicitLayout8BitAccess",
    ),
    4430: _flag(
        "WorkgroupMemoryExplicitLayout16BitAccessKHR",
        _EXPLICIT_LAYOUT,
        "workgroupMemoryExplicitLayout16BitAccess",
    ),
    4431: Capability("SubgroupVoteKHR"),
    4433: _flag("StorageBuffer16BitAccess", _V11, "storageBuffer16BitAccess"),
    4434: _flag("UniformAndStorageBuffer16BitAccess", _V11, "uniformAndStorageBuffer16BitAccess"),
    4435: _flag("StoragePushConstant16", _V11, "storagePushConstant16"),
    4441: _flag("VariablePointersStorageBuffer", _V11, "variablePointersStorageBuffer"),
    4442: _flag("VariablePointers", _V11, "variablePointers", "variablePointersStorageBuffer"),
    4448: _flag("StorageBuffer8BitAccess", _V12, "storageBuffer8BitAccess"),
    4449: _flag("UniformAndStorageBuffer8BitAccess", _V12, "uniformAndStorageBuffer8BitAccess"),
    4450: _flag("StoragePushConstant8", _V12, "storagePushConstant8"),
    4464: Capability("DenormPreserve"),
    4465: Capability("DenormFlushToZero"),
    4466: Capability("SignedZeroInfNanPreserve"),
    4467: Capability("RoundingModeRTE"),
    4468: Capability("RoundingModeRTZ"),
    4472: _flag("RayQueryKHR", _RAY_QUERY, "rayQuery"),
    5016: _flag("Int64ImageEXT", _ATOMIC_IMAGE, "shaderImageInt64Atomics"),
    5055: _flag("ShaderClockKHR", _CLOCK, "shaderSubgroupClock", "shaderDeviceClock"),
    5116: _flag("BFloat16TypeKHR", _BFLOAT16, "shaderBFloat16Type"),
    5117: _flag("BFloat16DotProductKHR", _BFLOAT16, "shaderBFloat16DotProduct"),
    5118: _flag("BFloat16CooperativeMatrixKHR", _BFLOAT16, "shaderBFloat16CooperativeMatrix"),
    5297: Capability("GroupNonUniformPartitionedEXT", subgroup_operation=0x100),
    5301: Capability("ShaderNonUniform"),
    5302: _flag("RuntimeDescriptorArray", _V12, "runtimeDescriptorArray"),
    5304: _flag("UniformTexelBufferArrayDynamicIndexing", _V12),
    5305: _flag("StorageTexelBufferArrayDynamicIndexing", _V12),
    5306: _flag("UniformBufferArrayNonUniformIndexing", _V12),
    5307: _flag("SampledImageArrayNonUniformIndexing", _V12),
    5308: _flag("StorageBufferArrayNonUniformIndexing", _V12),
    5309: _flag("StorageImageArrayNonUniformIndexing", _V12),
    5311: _flag("UniformTexelBufferArrayNonUniformIndexing", _V12),
    5312: _flag("StorageTexelBufferArrayNonUniformIndexing", _V12),
    5345: _flag("VulkanMemoryModel", _V12, "vulkanMemoryModel", "vulkanMemoryModelDeviceScope"),
    5346: _flag("VulkanMemoryModelDeviceScope", _V12, "vulkanMemoryModelDeviceScope"),
    5347: _flag("PhysicalStorageBufferAddresses", _V12, "bufferDeviceAddress"),
    5357: _flag("CooperativeMatrixNV", _MATRIX_NV, "cooperativeMatrix"),
    5373: _flag("ShaderSMBuiltinsNV", _SM_BUILTINS, "shaderSMBuiltins"),
    5394: _flag("CooperativeVectorNV", _VECTOR, "cooperativeVector"),
    5430: _flag("CooperativeMatrixReductionsEXT", _MATRIX2, "cooperativeMatrixReductions"),
    5431: _flag("CooperativeMatrixConversionsNV", _MATRIX2, "cooperativeMatrixConversions"),
    5432: _flag(
        "CooperativeMatrixPerElementOperationsEXT", _MATRIX2, "cooperativeMatrixPerElementOperations"
    ),
    5433: _flag("CooperativeMatrixTensorAddressingNV", _MATRIX2, "cooperativeMatrixTensorAddressing"),
    5434: _flag("CooperativeMatrixBlockLoadsNV", _MATRIX2, "cooperativeMatrixBlockLoads"),
    5435: _flag("CooperativeVectorTrainingNV", _VECTOR, "cooperativeVectorTraining"),
    5439: _flag("TensorAddressingNV", _MATRIX2, "cooperativeMatrixTensorAddressing"),
    5584: _flag("IntegerFunctions2INTEL", _INTEGER2, "shaderIntegerFunctions2"),
    5612: _atomic("AtomicFloat32MinMaxEXT", _ATOMIC_FLOAT2, "Float32AtomicMinMax", "Buffer Shared Image"),
    5613: _atomic("AtomicFloat64MinMaxEXT", _ATOMIC_FLOAT2, "Float64AtomicMinMax"),
    5616: _atomic("AtomicFloat16MinMaxEXT", _ATOMIC_FLOAT2, "Float16AtomicMinMax"),
    5629: _flag("ExpectAssumeKHR", _EXPECT, "shaderExpectAssume"),
    6016: _flag("DotProductInputAll", _DOT, "shaderIntegerDotProduct"),
    6017: _flag("DotProductInput4x8Bit", _DOT, "shaderIntegerDotProduct"),
    6018: _flag("DotProductInput4x8BitPacked", _DOT, "shaderIntegerDotProduct"),
    6019: _flag("DotProduct", _DOT, "shaderIntegerDotProduct"),
    6022: _flag("CooperativeMatrixKHR", _MATRIX, "cooperativeMatrix"),
    6024: _flag("ReplicatedCompositesEXT", _REPLICATED, "shaderReplicatedComposites"),
    6026: _flag("GroupNonUniformRotateKHR", _ROTATE, "shaderSubgroupRotate", "shaderSubgroupRotateClustered"),
    6029: _flag("FloatControls2", _CONTROLS2, "shaderFloatControls2"),
    6033: _atomic("AtomicFloat32AddEXT", _ATOMIC_FLOAT, "Float32AtomicAdd", "Buffer Shared Image"),
    6034: _atomic("AtomicFloat64AddEXT", _ATOMIC_FLOAT, "Float64AtomicAdd"),
    6095: _atomic("AtomicFloat16AddEXT", _ATOMIC_FLOAT2, "Float16AtomicAdd"),
}

IMPLIED = {
    "Float64": (_need(_ATOMIC_FLOAT, "shaderBufferFloat64Atomics", "shaderSharedFloat64Atomics"),),
    "AtomicFloat32AddEXT": (
        _need(
            _ATOMIC_FLOAT,
            "shaderBufferFloat32Atomics",
            "shaderSharedFloat32Atomics",
            "shaderImageFloat32Atomics",
        ),
    ),
    "UniformAndStorageBuffer16BitAccess": (_need(_V11, "storageBuffer16BitAccess"),),
    "UniformAndStorageBuffer8BitAccess": (_need(_V12, "storageBuffer8BitAccess"),),
    "CooperativeMatrixKHR": (
        _need(_MATRIX2, "cooperativeMatrixWorkgroupScope", "cooperativeMatrixFlexibleDimensions"),
    ),
}
"""Features that a shader with the capability may use undeclared. They are on where the device has them."""


def _bare(extension: str) -> Need:
    return Need(_extension("", extension), ())


EXTENSIONS = {
    "SPV_KHR_shader_ballot": _bare("VK_EXT_shader_subgroup_ballot"),
    "SPV_KHR_subgroup_vote": _bare("VK_EXT_shader_subgroup_vote"),
    "SPV_NV_shader_subgroup_partitioned": _bare("VK_NV_shader_subgroup_partitioned"),
    "SPV_AMD_shader_ballot": _bare("VK_AMD_shader_ballot"),
    "SPV_AMD_shader_trinary_minmax": _bare("VK_AMD_shader_trinary_minmax"),
    "SPV_AMD_gcn_shader": _bare("VK_AMD_gcn_shader"),
    "SPV_GOOGLE_hlsl_functionality1": _bare("VK_GOOGLE_hlsl_functionality1"),
    "SPV_GOOGLE_decorate_string": _bare("VK_GOOGLE_decorate_string"),
    "SPV_GOOGLE_user_type": _bare("VK_GOOGLE_user_type"),
    "SPV_KHR_subgroup_uniform_control_flow": _need(_UNIFORM_FLOW, "shaderSubgroupUniformControlFlow"),
    "SPV_KHR_maximal_reconvergence": _need(_RECONVERGENCE, "shaderMaximalReconvergence"),
}
"""The SPIR-V extensions whose needs no capability covers."""
