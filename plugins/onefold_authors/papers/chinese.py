"""What it takes to read Chinese names: surnames, syllables and characters."""

import re

# Romanised surnames, roughly from the most common to the least.
_SURNAMES = """
wang li zhang liu chen yang huang zhao wu zhou xu sun ma zhu hu yu guo he lin lu gao luo zheng
jiang liang xie song tang han feng deng cao peng zeng xiao tian dong pan yuan cai du ye cheng wei
su ding ren yao shen zhong cui tan fan liao shi jin jia xia fu fang zou xiong bai meng qin qiu hou
yin xue yan duan lei long tao mao hao gu gong shao wan qian dai mo kong xiang chang wen kang yi niu
hong qiao lai pang qi lan ni zhuang nie zhan ji geng yue ge xing an guan jiao zuo gan bao ning shang
shu ruan ke mei tong ling bi shan huo miao tu sheng qu weng ran you xin ou chai hua teng jing mu rao
ai zhai che cen pu lou dou chi cong kou bian bu zang sha zhuo gui min dang xi fei hang quan lian pei
ouyang sima zhuge shangguan situ xiahou huangfu dongfang linghu murong
"""
RANKS = {surname: rank for rank, surname in enumerate(_SURNAMES.split(), 1)}
# Characters that are read differently as surnames.
_READINGS = {"曾": "zeng", "单": "shan", "解": "xie", "仇": "qiu", "区": "ou", "查": "zha"}

_SYLLABLE = (
    r"(?:(?:[zcs]h|[bpmfdtnlgkhjqxrzcsyw])"
    r"(?:[iu]ang|iong|[aeio]ng|[iu]an|iao|uai|[aeiu]n|[aeu]i|[aio]u|[ai]o|[iu][ae]|uo|[aeiouv])"
    r"|a[ino]?|er|en|ou)"
)
_ONE, _TWO = re.compile(_SYLLABLE), re.compile(f"({_SYLLABLE})({_SYLLABLE})")
HAN = re.compile(r"[\u3400-\u9fff]{2,6}")


def syllables(word: str) -> tuple[str, ...]:
    """The one or two syllables of a given name in pinyin; none if it is not one."""
    if _ONE.fullmatch(word):
        return (word,)
    return found.groups() if (found := _TWO.fullmatch(word)) else ()


def romanised(surname: str, given: str) -> tuple[str, str]:
    """The surname and the given name, in pinyin."""
    from pypinyin import lazy_pinyin

    surname = _READINGS.get(surname) or "".join(lazy_pinyin(surname))
    return surname.replace("lv", "lu"), "".join(lazy_pinyin(given))
