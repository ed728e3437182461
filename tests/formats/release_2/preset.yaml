rows:
  fine_tune: {method: fine_tune}
  mapped: {method: acal_paper, train_on: [mapped]}
