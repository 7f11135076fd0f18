"""The encoders as transformers runs them on PyTorch. It is run by a Python that has those two.

python encoder_peer.py MODEL_FOLDER PHOTO_FOLDER OUTPUT.npz THREADS [TEXT]...
"""

import sys
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel, AutoTokenizer

BATCH = 8


def main(source, photos, output, threads, *texts):
    torch.set_num_threads(int(threads))
    model = AutoModel.from_pretrained(source, dtype=torch.float32).eval()
    is_siglip = model.config.model_type == "siglip"
    whole = {"size": {"height": 224, "width": 224}, "do_center_crop": False}
    processor = AutoImageProcessor.from_pretrained(
        source, resample=Image.Resampling.BICUBIC, **({} if is_siglip else whole)
    )
    paths, found = sorted(Path(photos).glob("*.jpg")), {}

    def encode(batch):
        pixels = processor([Image.open(path).convert("RGB") for path in batch], return_tensors="pt")
        if is_siglip:
            return model.vision_model(**pixels).pooler_output
        tokens = model(**pixels).last_hidden_state
        return torch.stack([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1)

    with torch.inference_mode():
        encode(paths[:1])
        start, used = time.perf_counter(), time.process_time()
        found["photos"] = torch.cat(
            [encode(paths[at : at + BATCH]) for at in range(0, len(paths), BATCH)]
        )
        found["seconds"] = [time.perf_counter() - start, time.process_time() - used]
        if texts:
            tokenizer = AutoTokenizer.from_pretrained(source)
            options = {"padding": "max_length", "truncation": True, "return_tensors": "pt"}
            # Both were trained on lower case and 64 tokens; SigLIP 2's tokenizer sets neither.
            lower = [text.lower() for text in texts]
            found["ids"] = tokenizer(lower, max_length=64, **options)["input_ids"]
            found["texts"] = model.text_model(input_ids=found["ids"]).pooler_output
    np.savez(output, **{name: np.asarray(value) for name, value in found.items()})


if __name__ == "__main__":
    main(*sys.argv[1:])
