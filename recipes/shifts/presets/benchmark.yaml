# Warps alone are left out where they were far behind on dev: through the room, and on FSDD without transcripts.
# Other rows that were behind the best baseline on dev get one seed.
title: Four shifts, without and with target transcripts

rows:
  women_unlabelled_vtlp: {label: "Women, untranscribed: vtlp", target_labels: 0, method: vtlp}
  women_unlabelled_multi_condition: {label: "Women, untranscribed: multi_condition", target_labels: 0, method: multi_condition, seeds: 1}
  women_unlabelled_self_training_multi_condition: {label: "Women, untranscribed: self_training_multi_condition", target_labels: 0, method: self_training_multi_condition, seeds: 1}
  women_unlabelled_acal: {label: "Women, untranscribed: acal", target_labels: 0, method: acal}
  women_labelled_pooled_vtlp: {label: "Women, transcribed: pooled_vtlp", method: pooled_vtlp}
  women_labelled_pooled_multi_condition: {label: "Women, transcribed: pooled_multi_condition", method: pooled_multi_condition}
  women_labelled_acal: {label: "Women, transcribed: acal", method: acal}

  channel_unlabelled_multi_condition: {label: "Room and telephone, untranscribed: multi_condition", target_channel: room_telephone, target_labels: 0, method: multi_condition, seeds: 1}
  channel_unlabelled_self_training_multi_condition: {label: "Room and telephone, untranscribed: self_training_multi_condition", target_channel: room_telephone, target_labels: 0, method: self_training_multi_condition}
  channel_unlabelled_acal: {label: "Room and telephone, untranscribed: acal", target_channel: room_telephone, target_labels: 0, method: acal}
  channel_unlabelled_ceiling: {label: "Room and telephone, untranscribed: ceiling", target_channel: room_telephone, target_labels: 0, method: self_training_vtlp, source_channel: room_telephone}
  channel_labelled_pooled_multi_condition: {label: "Room and telephone, transcribed: pooled_multi_condition", target_channel: room_telephone, method: pooled_multi_condition}
  channel_labelled_acal: {label: "Room and telephone, transcribed: acal", target_channel: room_telephone, method: acal}
  channel_labelled_ceiling: {label: "Room and telephone, transcribed: ceiling", target_channel: room_telephone, method: pooled_vtlp, source_channel: room_telephone}

  fsdd_unlabelled_multi_condition: {label: "FSDD, untranscribed: multi_condition", corpus: fsdd, target_labels: 0, method: multi_condition, seeds: 1}
  fsdd_unlabelled_self_training_multi_condition: {label: "FSDD, untranscribed: self_training_multi_condition", corpus: fsdd, target_labels: 0, method: self_training_multi_condition}
  fsdd_unlabelled_acal: {label: "FSDD, untranscribed: acal", corpus: fsdd, target_labels: 0, method: acal}
  fsdd_labelled_pooled_vtlp: {label: "FSDD, transcribed: pooled_vtlp", corpus: fsdd, method: pooled_vtlp}
  fsdd_labelled_pooled_multi_condition: {label: "FSDD, transcribed: pooled_multi_condition", corpus: fsdd, method: pooled_multi_condition}
  fsdd_labelled_acal: {label: "FSDD, transcribed: acal", corpus: fsdd, method: acal}

  children_unlabelled_vtlp: {label: "Children, untranscribed: vtlp", corpus: speechocean, target_labels: 0, method: vtlp}
  children_unlabelled_multi_condition: {label: "Children, untranscribed: multi_condition", corpus: speechocean, target_labels: 0, method: multi_condition, seeds: 1}
  children_unlabelled_self_training_multi_condition: {label: "Children, untranscribed: self_training_multi_condition", corpus: speechocean, target_labels: 0, method: self_training_multi_condition, seeds: 1}
  children_unlabelled_acal: {label: "Children, untranscribed: acal", corpus: speechocean, target_labels: 0, method: acal}
  children_labelled_pooled_vtlp: {label: "Children, transcribed: pooled_vtlp", corpus: speechocean, method: pooled_vtlp}
  children_labelled_pooled_multi_condition: {label: "Children, transcribed: pooled_multi_condition", corpus: speechocean, method: pooled_multi_condition}
  children_labelled_acal: {label: "Children, transcribed: acal", corpus: speechocean, method: acal}
