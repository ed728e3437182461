# Table 2 of the Improved ADDA paper, which quotes DANN and ADDA from their own papers and networks.
title: Office-31 (Table 2 of the Improved ADDA paper, whose backbone is VGG-16)

rows:
  amazon_to_webcam_source_only: {label: A→W source only, source: amazon, target: webcam, method: source_only, paper: {target_test: 70.7}}
  amazon_to_webcam_dann: {label: A→W DANN, source: amazon, target: webcam, method: dann, paper: {target_test: 73.0}}
  amazon_to_webcam_adda: {label: A→W ADDA, source: amazon, target: webcam, method: adda, paper: {target_test: 75.1}}
  amazon_to_webcam_improved_adda_target: {label: "A→W Improved, target only", source: amazon, target: webcam, method: improved_adda_target, paper: {target_test: 82.1}}
  amazon_to_webcam_improved_adda: {label: "A→W Improved, source and target", source: amazon, target: webcam, method: improved_adda, paper: {target_test: 79.8}}
  amazon_to_dslr_source_only: {label: A→D source only, source: amazon, target: dslr, method: source_only, paper: {target_test: 72.0}}
  amazon_to_dslr_dann: {label: A→D DANN, source: amazon, target: dslr, method: dann, paper: {target_test: 72.3}}
  amazon_to_dslr_adda: {label: A→D ADDA, source: amazon, target: dslr, method: adda}
  amazon_to_dslr_improved_adda_target: {label: "A→D Improved, target only", source: amazon, target: dslr, method: improved_adda_target, paper: {target_test: 79.9}}
  amazon_to_dslr_improved_adda: {label: "A→D Improved, source and target", source: amazon, target: dslr, method: improved_adda, paper: {target_test: 80.7}}
  dslr_to_amazon_source_only: {label: D→A source only, source: dslr, target: amazon, method: source_only, paper: {target_test: 58.1}}
  dslr_to_amazon_dann: {label: D→A DANN, source: dslr, target: amazon, method: dann, paper: {target_test: 53.4}}
  dslr_to_amazon_adda: {label: D→A ADDA, source: dslr, target: amazon, method: adda}
  dslr_to_amazon_improved_adda_target: {label: "D→A Improved, target only", source: dslr, target: amazon, method: improved_adda_target, paper: {target_test: 61.0}}
  dslr_to_amazon_improved_adda: {label: "D→A Improved, source and target", source: dslr, target: amazon, method: improved_adda, paper: {target_test: 63.9}}
