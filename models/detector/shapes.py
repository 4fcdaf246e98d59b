"""The sizes that training, export and inference agree on."""

MODEL_FORMAT = 1
INPUT_HEIGHT, INPUT_WIDTH = 384, 640
PADDING_GREY = 114
STRIDES = (8, 16, 32, 64)
CHANNELS = 64
CLASS_COUNT = 3
PROPOSALS = 48
MASK_SIDE = 28
MASKS_PER_PASS = 2
# COCO's ids for aeroplane; car, bus and lorry; person.
COCO_IDS = ([5], [3, 6, 8], [1])
BOX_STAGE_FILE, MASK_STAGE_FILE = "boxes.onnx", "masks.onnx"
