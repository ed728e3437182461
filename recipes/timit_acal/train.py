"""Adapt a phone recogniser from TIMIT's men to its women, with the ACAL of Hosseini-Asl et al.

    python recipes/timit_acal/train.py hparams.yaml data_folder=/corpora/TIMIT [key=value ...]

Copy this folder and edit `steps` to make an experiment of your own. Before it is called, the corpus is
split and checked and its spectrograms are computed. Afterwards both models are tested and the report is
written. Repeat the command to resume: each `fit` goes on from its checkpoint.
"""

import sys
from pathlib import Path

from speechada import extend


def steps(run: extend.Run) -> extend.Trained:
    config = run.config

    # 1. The source model: a CTC recogniser, trained on the men.
    if config.source_model:
        source_model = run.given_model()
    else:
        pretraining, on_source = run.stage("pretrain"), extend.SupervisedConfig()
        men = pretraining.data(on_source)
        recogniser = pretraining.new_model()
        supervised = on_source.build(pretraining.start(recogniser))
        source_model = pretraining.fit(supervised, men).model

    # 2. M_T and M_S. As in the paper, M_T is pretrained on the women. Other methods start it as M_S.
    m_t, m_s = run.adapt_from(source_model)

    # 3. The data. For ACAL, each update draws a batch of men and a batch of women.
    adapting = run.stage("adapt")
    data = adapting.data(config.method)

    # 4. The method. ACAL asks the task for two U-Net generators and the band discriminators of each
    # domain, and owns the optimisers. The task also has the CTC loss and the augmentation.
    method = config.method.build(adapting.start(m_t, m_s))

    # 5. The trainer. It sums the method's losses, and keeps the M_T that is best on the dev women.
    adapted = adapting.fit(method, data)

    # 6. For the paper's Table 3, a fresh recogniser learns from real and mapped speech.
    return run.retrain(adapted) if config.train_on else adapted


if __name__ == "__main__":
    sys.exit(extend.main(["train", *sys.argv[1:]], recipe_folder=Path(__file__).parent, steps=steps))
