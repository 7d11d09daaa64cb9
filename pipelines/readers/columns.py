"""What a column is for, by the names that shops give it in Chinese or English."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

SPREADSHEET_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"}

_ASIDE = re.compile(r"\(.*?\)|\[.*?\]|【.*?】|必填|选填|選填")
_LANGUAGE = re.compile(r"[ _-](?:zh|cn|en|zh[_-]cn|chinese|english)$|^(?:中文|英文)|(?:中文|英文)$")
_NOT_A_LETTER = re.compile(r"[\W\d_]+")
_SIMPLIFIED = str.maketrans(
    "問題標準覆復複內簽籤類別編號狀態啟見戶詢擴義話術關鍵詞組產鏈連結稱價庫數圖貨現錄識級條述說詳碼單銷幣",
    "问题标准复复复内签签类别编号状态启见户询扩义话术关键词组产链连结称价库数图货现录识级条述说详码单销币",
)


def roles(**names: str) -> dict[str, str]:
    """Turn `role="name name"` into a table from name to role."""
    return {name: role for role, listed in names.items() for name in listed.split()}


def spellings(column: str) -> list[str]:
    """Forms of a column's name to look up, the most exact first."""
    name = unicodedata.normalize("NFKC", column).casefold().translate(_SIMPLIFIED)
    name = _LANGUAGE.sub("", _ASIDE.sub("", name).strip())
    # "Group / Name" comes of a header in two rows, and "问题 Question" of one in two languages.
    last = name.rpartition(" / ")[2]
    forms = [name, last, *re.findall(r"[a-z][a-z _]*|[\u3400-\u9fff]+", last)]
    if len(forms) != 4 or forms[2].isascii() == forms[3].isascii():
        forms = [name, last, *(last.split("/") if "/" in last else ())]
    return [_NOT_A_LETTER.sub("", form) for form in forms]


def role_of(column: str, known: dict[str, str]) -> str:
    return next((known[form] for form in spellings(column) if form in known), "")


_FLAGS = roles(
    yes="""1 true yes y on enabled active publish published live onsale forsale available instock outofstock
        soldout ✓ √ 是 启用 已启用 生效 有效 正常 上架 已上架 在售 出售中 销售中 缺货 售罄""",
    no="""0 -1 false no n off disabled inactive draft archived unpublished private hidden discontinued offsale
        unavailable ✗ × 否 停用 禁用 关闭 關閉 未启用 已停用 已禁用 失效 已失效 无效 草稿 下线 已下线 下架
        已下架 未上架 停售 停产 仓库中""",
)


def yes_or_no(cell: str) -> bool | None:
    """What a status cell says: whether its row is in use. A product that is sold out still is."""
    flag = _FLAGS.get(re.sub(r"[\s_]|\.0+$", "", cell).casefold().translate(_SIMPLIFIED))
    return flag == "yes" if flag else None


_FAQ_ROLES = roles(
    question="""question questions q faq faqs query standardquestion mainquestion customerquestion
        userquestion faqquestion questiontext questiontitle ask frequentlyaskedquestions commonquestions
        问题 问 标准问 标准问题 标准问法 常见问题 客户问题 用户问题 买家问题 顾客问题 提问 问法 问句 主问题
        问题描述 问题标题 问题内容 问题名称 咨询问题 咨询内容 客户提问 用户提问 买家提问 知识标题""",
    answer="""answer answers a reply response standardanswer faqanswer answertext solution acceptedanswer
        答案 答 回答 回复 答复 解答 标准答案 标准回答 标准回复 回复内容 答案内容 回答内容 参考答案 默认答案
        客服回复 客服回答 话术 回复话术 标准话术 客服话术 参考话术 参考回复 解决方案 解决办法 问题答案
        问题回答 问题解答 机器人回答 机器人回复 知识内容 文本答案 纯文本答案""",
    title="title topic subject prompt input instruction 标题 主题 知识点",
    content="content body text output completion description 内容 正文 描述 说明",
    similar="""similarquestions similarquestion similar alternatequestions alternativequestions alternatives
        altquestions variants variations questionvariants paraphrases aliases synonyms utterances
        otherquestions phrasings otherphrasings trainingphrases extendedquestions relatedquestions
        相似问 相似问题 相似问法 相似问句 类似问题 类似问法 扩展问 扩展问题 扩展问法 同义问 同义问法 同义句
        其他问法 近似问题 相关问题""",
    tags="""tags tag labels label category categories subcategory keywords keyword group section type product
        model 标签 分类 类别 类目 类型 分组 关键词 关键字 问题分类 问题类型 问题类别 所属分类 知识分类
        一级分类 二级分类 三级分类 场景 商品 产品 型号 商品名称 产品名称 适用商品 适用产品""",
    id="id key uid uuid faqid questionid entryid 编号 问题编号 知识编号 问题id 知识id 唯一标识",
    status="status enabled active published 状态 启用 是否启用 启用状态 生效状态",
    link="url link links 链接 连结 网址 相关链接",
    # A row's number changes when rows are added above it, so it is no id.
    counter="no number index row sort 序号 排序",
)


@dataclass(frozen=True, slots=True)
class FaqColumns:
    """Positions in a record. A sheet in two languages has two pairs of question and answer."""

    pairs: list[tuple[int, list[int]]]
    similar: list[int]
    tags: list[int]
    id: list[int]
    status: list[int]
    link: list[int]
    unused: list[int]
    is_article: bool  # a title and a text, which may be a long one


@lru_cache(maxsize=1024)
def faq_columns(names: tuple[str, ...]) -> FaqColumns | None:
    found: dict[str, list[int]] = {role: [] for role in ("", *_FAQ_ROLES.values())}
    for position, name in enumerate(names):
        found["counter" if name == "#" else role_of(name, _FAQ_ROLES)].append(position)
    questions = found["question"] or found.pop("title")[:]
    answers = found["answer"] or found.pop("content")[:]
    unused = found[""] + found.get("content", [])
    if not questions or not answers:
        return None
    # Articles and products have a title and a description too, and "Q1" and "A" head other tables.
    vague = not (found["question"] or found["answer"]) or len(names[questions[0]].strip("0123456789")) == 1
    if vague and unused and names[questions[0]] not in ("Q", "问"):
        return None
    if len(questions) == len(answers):
        pairs = [(question, [answer]) for question, answer in zip(questions, answers, strict=True)]
    else:
        pairs = [(questions[0], answers)]
    return FaqColumns(
        pairs=pairs,
        similar=found["similar"] + questions[len(pairs) :],
        tags=found["tags"] + found.get("title", []),
        id=found["id"][:1],
        status=found["status"],
        link=found["link"],
        unused=unused,
        is_article=not found["question"],
    )
