"""From any failure to a code, and words that a client may show."""

import logging

from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException

from im_service.errors import code_of, describe
from pipelines.errors import ReplydeskError

logger = logging.getLogger(__name__)


def refusal_for(error: Exception, doing: str) -> tuple[int, str]:
    if isinstance(error, ReplydeskError):
        return code_of(error), str(error)
    if isinstance(error, RequestValidationError):
        return 400, describe(error.errors())
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, OperationalError):  # the database is down, or its disk is full
        logger.error("%s failed: %s", doing, str(error.orig).partition("\n")[0])
        return 503, "The service cannot reach or write its records; try again shortly."
    logger.error("%s failed", doing, exc_info=error)
    return 500, "Something went wrong on the server."
