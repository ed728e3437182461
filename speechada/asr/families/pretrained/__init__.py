"""What the families of pretrained models share: one frozen backbone, and small adapters."""
