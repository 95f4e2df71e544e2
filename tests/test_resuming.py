"""Runs that are cut short. As a script, this trains in a folder and dies at a given step: `FOLDER STEP`."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mindspore as ms
from mindspore import nn, train


def trained(*callbacks, initial_epoch=0, checkpoint=None, dropout=0.3):
    """Four epochs of five steps, with shuffling, a schedule, running statistics and dropout."""
    ms.set_seed(3)
    x = np.random.default_rng(0).standard_normal((20, 3)).astype(np.float32)
    dataset = ms.dataset.NumpySlicesDataset((x, x[:, :1] * x[:, 1:2]), shuffle=True).batch(4)
    network = nn.SequentialCell(nn.Dense(3, 8), nn.BatchNorm1d(8), nn.Tanh(), nn.Dropout(p=dropout), nn.Dense(8, 1))
    model = train.Model(network, nn.MSELoss(), nn.Adam(network.trainable_params(), nn.CosineDecayLR(0.0, 0.1, 20)))
    if checkpoint:
        ms.load_param_into_net(model.train_network, ms.load_checkpoint(checkpoint))
    model.train(4, dataset, list(callbacks), initial_epoch=initial_epoch)
    return {parameter.name: parameter.asnumpy() for parameter in model.train_network.get_parameters()}


def at_step(step, action):
    return train.LambdaCallback(on_train_step_begin=lambda run: run.original_args().cur_step_num == step and action())


def test_a_killed_run_resumes_to_the_same_weights(tmp_path):
    assert subprocess.run([sys.executable, __file__, tmp_path, "13"]).returncode == -signal.SIGKILL
    history = train.History()
    np.testing.assert_equal(trained(train.BackupAndRestore(tmp_path), history), trained())
    assert history.epoch["epoch"] == [3, 4]
    assert not list(tmp_path.iterdir())


def test_a_checkpoint_and_an_initial_epoch_resume_too(tmp_path):
    unbroken = trained(train.ModelCheckpoint("a", tmp_path, train.CheckpointConfig(5)), dropout=0.0)
    np.testing.assert_equal(trained(initial_epoch=2, checkpoint=str(tmp_path / "a-2_5.ckpt"), dropout=0.0), unbroken)


def test_a_kept_backup_starts_the_next_run(tmp_path):
    for steps in 20, 40:
        assert trained(train.BackupAndRestore(tmp_path, delete_checkpoint=False))["global_step"] == steps


def test_the_backup_of_another_network_is_refused(tmp_path):
    ms.save_checkpoint(nn.Dense(1, 1), str(tmp_path / "backup.ckpt"))
    with pytest.raises(ValueError, match="another training"):
        trained(train.BackupAndRestore(tmp_path))
    assert (tmp_path / "backup.ckpt").exists()


@pytest.mark.parametrize("by_signal", [True, False])
def test_a_requested_exit_saves_and_keeps_the_backup(tmp_path, by_signal):
    config, handler = tmp_path / "exit.json", signal.getsignal(signal.SIGTERM)
    leaving = train.OnRequestExit(directory=tmp_path, config_file=config)

    def ask():
        signal.raise_signal(signal.SIGTERM) if by_signal else config.write_text('{"GracefulExit": 1}', "utf-8-sig")

    trained(train.BackupAndRestore(tmp_path), leaving, at_step(8, ask))
    assert ms.load_checkpoint(str(tmp_path / "rank_0/Net_train.ckpt"))["global_step"] == 8
    assert nn.GraphCell(ms.load(str(tmp_path / "rank_0/Net_train.mindir")))(ms.ops.ones((4, 3))).shape == (4, 1)
    assert signal.getsignal(signal.SIGTERM) == handler
    np.testing.assert_equal(trained(train.BackupAndRestore(tmp_path)), trained())


if __name__ == "__main__":
    trained(train.BackupAndRestore(Path(sys.argv[1])), at_step(int(sys.argv[2]), lambda: os.kill(os.getpid(), 9)))
