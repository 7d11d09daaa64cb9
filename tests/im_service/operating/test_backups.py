import asyncio
import shutil

import pytest

from im_service.errors import InvalidError
from im_service.operating.backups import back_up, restore
from im_service.services import Services
from im_service.storage.migrate import revision_of
from tests.im_service.live import serving
from tests.im_service.operating.filling import KEPT, check, fill
from tests.im_service.program import NO_MODELS, Program


async def opens_whole(settings):
    services = Services(settings)
    async with serving(services) as live:
        await check(live)
    await services.aclose()


@pytest.mark.parametrize("kept", sorted(KEPT.glob("*-folder.zip")), ids=lambda path: path.name)
async def test_a_data_folder_of_every_version_opens_whole(settings, kept):
    shutil.unpack_archive(kept, settings.data_dir)

    await opens_whole(settings)


@pytest.mark.parametrize("kept", sorted(KEPT.glob("*-backup.zip")), ids=lambda path: path.name)
async def test_a_backup_of_every_version_restores_whole(settings, on_both_databases, kept):
    await restore(settings, kept)

    await opens_whole(settings)


async def test_this_version_has_its_kept_folder(services):
    assert (KEPT / f"{await services.db.read(revision_of)}-folder.zip").exists()


async def test_a_backup_made_while_serving_restores_only_into_an_empty_place(
    live, settings, tmp_path, on_both_databases
):
    await fill(live)
    file, program = tmp_path / "shop.zip", Program(tmp_path, **NO_MODELS)

    await back_up(live.services, file)

    with pytest.raises(InvalidError, match="already holds a shop"):
        await restore(settings, file)
    (tmp_path / "cut.zip").write_bytes(file.read_bytes()[:-99])
    assert "damaged" in await asyncio.to_thread(program.refusal, "restore", "cut.zip", "--data", "new")
    assert (await asyncio.to_thread(program.run, "restore", file, "--data", "new"))["attachments"] == 1
    await opens_whole(settings.model_copy(update={"data_dir": tmp_path / "new", "database_url": None}))
    assert file.stat().st_mode & 0o077 == 0
