"""Learning from data: the common trainer, distillation and tuning."""
